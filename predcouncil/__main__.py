from predcouncil.cli import main

main()
