from sqlparley.cli import main

main()
