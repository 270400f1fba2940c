#!/usr/bin/env bash
# A shallow, clean checkout of the local repository $STANDIN_ORIGIN.
set -euo pipefail

mkdir -p "$WITH_PATH"
cd "$WITH_PATH"
find . -mindepth 1 -delete

# act has no job.workflow_repository, so the reusable workflow asks for itself with an empty name.
if [[ -z $WITH_REPOSITORY ]]; then
    cp -R "$STANDIN_ACTION"/{action.yml,Cargo.toml,Cargo.lock,scripts,src,workflows} .
    exit
fi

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
