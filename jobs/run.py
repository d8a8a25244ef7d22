"""spark-submit --properties-file conf/spark.properties jobs/run.py [the options of `analogies-spark run`]"""

import sys

from analogies_spark.app.cli import main

main(["run", *sys.argv[1:]])
