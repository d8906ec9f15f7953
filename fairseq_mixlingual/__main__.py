import sys

from fairseq_mixlingual.cli import main

sys.exit(main())
