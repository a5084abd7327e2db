"""The same as `accelerate launch -m medbiasx_trainer`, for a launcher that takes a file."""

from medbiasx_trainer.__main__ import main

if __name__ == "__main__":
    main()
