name: CI
on:
  push:
    branches: [main]
  pull_request:
permissions:
  contents: read
jobs:
  ci:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - name: Make room for LibTorch with CUDA
        run: sudo rm -rf /usr/local/lib/android /usr/share/dotnet
      - run: .ci/run
