from warpsmith.cli import main

main(prog_name="warpsmith")
