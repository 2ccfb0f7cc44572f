from skeptic.cli import main

main()
