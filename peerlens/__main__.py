from peerlens.cli import main

main()
