"""spark-submit --properties-file conf/spark.properties jobs/count.py [the options of `count`]"""

import sys

if __name__ == "__main__":
    del sys.path[0]  # This folder, whose tokenize.py would hide the standard library's.
    from analogies_spark.app.cli import main

    main(["count", *sys.argv[1:]])
