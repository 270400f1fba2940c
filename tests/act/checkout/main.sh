#!/usr/bin/env bash
# A shallow, clean checkout of the local repository $STANDIN_ORIGIN. It also plays the machine: it
# leaves in RUNNER_TEMP what a root container of another repository would have.
set -euo pipefail

if [[ $GITHUB_EVENT_NAME =~ ^(workflow_run|pull_request_target)$ && -n $WITH_REF && -n $WITH_REPOSITORY ]]; then
    echo "::error::Refusing to check out what may be a fork's code under $GITHUB_EVENT_NAME"
    exit 1
fi

mkdir -p "$WITH_PATH"
cd "$WITH_PATH"
find . -mindepth 1 -delete

# act has no job.workflow_repository, so the reusable workflow asks for itself with an empty name.
if [[ -z $WITH_REPOSITORY ]]; then
    cp -R "$STANDIN_ACTION"/{action.yml,Cargo.toml,Cargo.lock,scripts,src,workflows} .
    exit
fi

stale=$RUNNER_TEMP/wavegate/wavegate
mkdir -p "$stale/results/logs"
echo 'of another repository' | tee "$stale/results/logs/foreign.log" >"$stale/history.db"

git -c init.defaultBranch=main init --quiet
git remote add origin "file://$STANDIN_ORIGIN"
git fetch --quiet --depth 1 origin "${WITH_REF:-$GITHUB_SHA}"
git checkout --quiet --detach FETCH_HEAD
case $WITH_SUBMODULES in
true) git -c protocol.file.allow=always submodule update --init --depth 1 ;;
recursive) git -c protocol.file.allow=always submodule update --init --depth 1 --recursive ;;
esac

# As in a private repository, later fetches need the credentials.
if [[ $WITH_PERSIST_CREDENTIALS != true ]]; then
    git config remote.origin.uploadpack false
fi
