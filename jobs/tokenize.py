"""spark-submit --properties-file conf/spark.properties jobs/tokenize.py [the options of `analogies-spark tokenize`]"""

import sys

from analogies_spark.app.cli import main

main(["tokenize", *sys.argv[1:]])
