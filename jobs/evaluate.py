"""spark-submit --properties-file conf/spark.properties jobs/evaluate.py [the options of `analogies-spark evaluate`]"""

import sys

from analogies_spark.app.cli import main

main(["evaluate", *sys.argv[1:]])
