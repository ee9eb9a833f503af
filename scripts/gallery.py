"""An MkDocs hook that runs the code of the plots page, and shows each figure under its code."""

import contextlib
import io
import re
import tempfile

import matplotlib
from mkdocs.structure.files import File

PAGE = "plots.md"
CODE = re.compile(r"^```python\n(.*?)^```$", re.MULTILINE | re.DOTALL)
# Pictures have twice the pixels that they are shown at, so that they are sharp on any screen.
DPI, SHOWN_DPI = 180, 90


def on_files(files, config):
    """Add the pictures to the site, and put them on the page."""
    matplotlib.use("agg")
    from matplotlib import pyplot

    page, namespace = files.get_file_from_path(PAGE), {}

    def with_pictures(block):
        exec(compile(block[1], PAGE, "exec"), namespace)
        text = block[0]
        for number in pyplot.get_fignums():
            figure, picture = pyplot.figure(number), io.BytesIO()
            figure.savefig(picture, format="png", dpi=DPI)
            path = f"gallery/{len(files.media_files())}.png"
            files.append(File.generated(config, path, content=picture.getvalue()))
            width = round(figure.get_figwidth() * SHOWN_DPI)
            text += f"\n\n![What the code above draws]({path}){{ width={width} }}"
        pyplot.close("all")
        return text

    source = page.content_string
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        page.content_string = CODE.sub(with_pictures, source)
    return files
