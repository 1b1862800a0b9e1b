name: Docket
description: Installs Docket, and checks a pull request against the team's policy

inputs:
  pull-request:
    description: The number of the pull request to check. With none, Docket is only installed
    default: ""
  token:
    description: The token for the forge's API
    default: ${{ github.token }}
  email:
    description: The address that the job's events are recorded under
    default: ci@example.com
  signing-key:
    description: A private SSH key to sign them with, for a policy that has `signers`
    default: ""
  reviewer:
    description: The reviewer, as `docket.reviewer` takes it
    default: ""
  reviewer-name:
    description: What the policy calls the reviewer, if that is a command
    default: ""

runs:
  using: composite
  steps:
    # Cargo runs in the action's own folder, so no file of the checked repository steers the build.
    - name: Install Docket
      shell: bash
      working-directory: ${{ github.action_path }}
      # One check cannot repay the minutes that the full optimisation takes.
      env:
        CARGO_PROFILE_RELEASE_LTO: "off"
        CARGO_PROFILE_RELEASE_CODEGEN_UNITS: "16"
      run: |
        toolchain=$(sed -n 's/^rust-version = "\(.*\)"$/\1/p' Cargo.toml)
        rustup toolchain install "$toolchain" --profile minimal --no-self-update
        cargo "+$toolchain" install --locked --path cli --root "$RUNNER_TEMP/docket"
        echo "$RUNNER_TEMP/docket/bin" >> "$GITHUB_PATH"

    - name: Set up the clone
      shell: bash
      env:
        EMAIL: ${{ inputs.email }}
        SIGNING_KEY: ${{ inputs.signing-key }}
        REVIEWER: ${{ inputs.reviewer }}
        NAME: ${{ inputs.reviewer-name }}
      run: |
        git config user.email "$EMAIL"
        git config docket.forge > /dev/null || git config docket.forge github
        if [ -n "$NAME" ]; then
          git config "docket.$NAME.command" "$REVIEWER"
          git config docket.reviewer "$NAME"
        elif [ -n "$REVIEWER" ]; then
          git config docket.reviewer "$REVIEWER"
        fi
        if [ -n "$SIGNING_KEY" ]; then
          (umask 077 && printf '%s\n' "$SIGNING_KEY" > "$RUNNER_TEMP/docket-key")
          git config gpg.format ssh
          git config user.signingKey "$RUNNER_TEMP/docket-key"
        fi

    - name: Check the pull request
      if: inputs.pull-request != ''
      shell: bash
      env:
        DOCKET_FORGE_TOKEN: ${{ inputs.token }}
        NUMBER: ${{ inputs.pull-request }}
      run: docket pr check -- "$NUMBER"
