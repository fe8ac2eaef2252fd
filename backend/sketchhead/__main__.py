from sketchhead.cli.main import main

raise SystemExit(main())
