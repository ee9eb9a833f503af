site_name: credspan
site_description: Fast, exact credible intervals and regions, with their Monte Carlo error
use_directory_urls: false # so that site/index.html works when opened as a file

theme:
  name: material
  font: false
  features: [content.code.copy, navigation.footer, navigation.sections, search.highlight]
  palette:
    - media: "(prefers-color-scheme: light)"
      scheme: default
    - media: "(prefers-color-scheme: dark)"
      scheme: slate

nav:
  - index.md
  - Guide:
      - intervals.md
      - draws.md
      - derived.md
      - regions.md
      - distributions.md
      - summary.md
      - decisions.md
      - how-many-draws.md
      - joint.md
      - plots.md
      - models.md
      - sampling.md
      - sampler-methods.md
      - credible-and-confidence.md
      - files.md
      - command-line.md
      - migrating.md
  - Reference:
      - api.md
      - methods.md
      - validation.md
      - performance.md
      - architecture.md
      - development.md

validation:
  anchors: warn
  omitted_files: warn
  unrecognized_links: warn

hooks:
  - scripts/gallery.py

markdown_extensions:
  - attr_list
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true
      toc_depth: 3

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [python]
          options:
            extensions: [scripts/shared_docstrings.py]
            allow_inspection: false
            docstring_style: numpy
            docstring_section_style: list
            heading_level: 3
            members_order: source
            merge_init_into_class: true
            filters: ["!^_"]
            separate_signature: true
            show_bases: false
            show_root_heading: true
            show_root_full_path: false
            show_source: false
