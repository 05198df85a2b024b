from roadseg_pipelines.cli import main

main()
