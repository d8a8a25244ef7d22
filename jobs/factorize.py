"""spark-submit --properties-file conf/spark.properties jobs/factorize.py [the options of `analogies-spark factorize`]"""

import sys

from analogies_spark.app.cli import main

main(["factorize", *sys.argv[1:]])
