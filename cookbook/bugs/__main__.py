import sys

from cookbook.bugs.command import main

sys.exit(main())
