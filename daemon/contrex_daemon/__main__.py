from contrex_daemon.cli.main import main

main()
