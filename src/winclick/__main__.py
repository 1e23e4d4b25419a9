from winclick.cli.app import main

main()
