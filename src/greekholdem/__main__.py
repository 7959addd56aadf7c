from greekholdem.cli.main import main

main()
