"""spark-submit --properties-file conf/spark.properties jobs/factorize.py [the options of `factorize`]"""

import sys

if __name__ == "__main__":
    del sys.path[0]  # This folder, whose tokenize.py would hide the standard library's.
    from analogies_spark.app.cli import main

    main(["factorize", *sys.argv[1:]])
