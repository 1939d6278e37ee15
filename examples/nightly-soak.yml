# A nightly soak test on GitHub Actions. Copy it to .github/workflows/ in your game's repository.
name: nightly soak

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  soak:
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    runs-on: ubuntu-latest
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      # Each run starts a million seeds further on. A failure prints the command that plays its seed again.
      - run: >
          cargo run --locked --release -- soak --net chaos --duration 3600 --require command,event,probe,fault
          --seed ${{ github.run_number }}000000 --shard ${{ matrix.shard }}/4
      - if: failure()
        uses: actions/upload-artifact@v4
        with:
          name: soak-failures-${{ matrix.shard }}
          path: soak-failures
