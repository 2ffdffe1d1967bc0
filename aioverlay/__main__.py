from aioverlay.cli import main

main()
