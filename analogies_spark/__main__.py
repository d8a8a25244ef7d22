from analogies_spark.app.cli import main

main()
