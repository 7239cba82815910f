"""`python -m modeling_msim`, which is how torchrun and accelerate launch the command."""

import sys

from .cli import main

if __name__ == "__main__":
    sys.exit(main())
