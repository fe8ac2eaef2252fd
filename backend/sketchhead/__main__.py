from sketchhead.cli.main import main

# A batch's processes import this file too.
if __name__ == "__main__":
    raise SystemExit(main())
