from ls_consensus.cli import main

main(prog_name="ls-consensus")
