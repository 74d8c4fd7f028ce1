from dialkpg.cli import main

main()
