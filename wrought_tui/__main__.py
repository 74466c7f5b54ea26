from wrought_tui.cli.main import main

main()
