from zoe.cli import main

main()
