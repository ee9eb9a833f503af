"""``python -m credspan``."""

import sys

from credspan._cli import main

if __name__ == "__main__":
    sys.exit(main())
