"""spark-submit --properties-file conf/spark.properties jobs/pmi.py [the options of `analogies-spark pmi`]"""

import sys

from analogies_spark.app.cli import main

main(["pmi", *sys.argv[1:]])
