name: tfhoist
description: Find TensorFlow leaks, and annotate them, fix them in place, or open a pull request.

inputs:
  mode:
    description: annotate, fix (in place, for autofix.ci) or pull-request.
    default: annotate
  paths:
    description: Files and folders, one on each line.
    default: .
  since:
    description: In annotate and fix, take only what came in since this revision.
    default: ""
  run:
    description: In fix and pull-request, the command that verifies the fixes.
    default: ""
  unsafe-fixes:
    description: In fix and pull-request, apply the unsafe fixes too.
    default: "false"
  exit-zero:
    description: In annotate, pass even with findings. The other modes always do.
    default: "false"
  token:
    description: In pull-request, a token that may write contents and pull requests.
    default: ${{ github.token }}

runs:
  using: composite
  steps:
    # The job's own Python, which has its TensorFlow, stays first on the PATH.
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: "3.12"
        update-environment: false

    - id: install
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        folder="$RUNNER_TEMP/tfhoist"
        "$PYTHON" -I -m venv "$folder"
        if [ -d "$folder/Scripts" ]; then bin="$folder/Scripts"; else bin="$folder/bin"; fi
        "$bin/python" -I -m pip install --quiet "${GITHUB_ACTION_PATH}[bot,java]"
        echo "tfhoist=$bin/tfhoist" >> "$GITHUB_OUTPUT"

    - id: tfhoist
      shell: bash
      env:
        TFHOIST: ${{ steps.install.outputs.tfhoist }}
        TFHOIST_MODE: ${{ inputs.mode }}
        TFHOIST_PATHS: ${{ inputs.paths }}
        TFHOIST_SINCE: ${{ inputs.since }}
        TFHOIST_RUN: ${{ inputs.run }}
        TFHOIST_UNSAFE: ${{ inputs.unsafe-fixes }}
        TFHOIST_EXIT_ZERO: ${{ inputs.exit-zero }}
        TFHOIST_TOKEN: ${{ inputs.mode == 'pull-request' && inputs.token || '' }}
      run: |
        refuse() { echo "::error title=tfhoist::$1"; exit 2; }
        case "$TFHOIST_MODE" in
          annotate) words=(check --format=github) ;;
          fix) words=(fix --format=github --exit-zero) ;;
          pull-request) words=(bot --exit-zero) ;;
          *) refuse "mode must be annotate, fix or pull-request" ;;
        esac
        if [ -n "$TFHOIST_SINCE" ]; then
          [ "$TFHOIST_MODE" != pull-request ] || refuse "since does not apply to pull-request"
          words+=("--since=$TFHOIST_SINCE")
        fi
        if [ "$TFHOIST_MODE" = annotate ]; then
          [ "$TFHOIST_EXIT_ZERO" != true ] || words+=(--exit-zero)
        else
          [ "$TFHOIST_UNSAFE" != true ] || words+=(--unsafe-fixes)
          if [ -n "$TFHOIST_RUN" ]; then
            [ "$GITHUB_EVENT_NAME" != pull_request_target ] ||
              refuse "refusing to verify under pull_request_target: it would run a stranger's code"
            [ "$TFHOIST_MODE" != fix ] || words+=(--verify)
            words+=("--run=$TFHOIST_RUN")
          fi
        fi
        words+=("--summary=$GITHUB_STEP_SUMMARY" --)
        while IFS= read -r path; do
          [ -z "$path" ] || words+=("$path")
        done <<< "$TFHOIST_PATHS"

        # Standard error quotes file names and the program's output: the runner must not obey it.
        status=0
        "$TFHOIST" "${words[@]}" 2> "$RUNNER_TEMP/tfhoist.log" || status=$?
        pause="tfhoist-$RANDOM$RANDOM$RANDOM$RANDOM$RANDOM$RANDOM"
        echo "::stop-commands::$pause"
        cat "$RUNNER_TEMP/tfhoist.log"
        printf '\n::%s::\n' "$pause"
        exit "$status"
