"""spark-submit --properties-file conf/spark.properties jobs/count.py [the options of `analogies-spark count`]"""

import sys

from analogies_spark.app.cli import main

main(["count", *sys.argv[1:]])
