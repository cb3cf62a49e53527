from quarterdeck.cli.main import main

main()
