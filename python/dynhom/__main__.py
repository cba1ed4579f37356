import sys

from dynhom.cli import main

sys.exit(main())
