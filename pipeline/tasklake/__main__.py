from tasklake.cli import main

main()
