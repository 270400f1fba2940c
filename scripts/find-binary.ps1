# Puts wavegate on PATH for the action's later steps. The twin of find-binary.sh, which describes
# the phases. Must run on Windows PowerShell 5.1.
param([Parameter(Mandatory = $true)][ValidateSet('find', 'build', 'clean')][string]$Phase)

$ErrorActionPreference = 'Stop'
Set-StrictMode -Version 3

$sourceDir = Split-Path -Parent $PSScriptRoot
$machine = "$env:RUNNER_OS-$env:RUNNER_ARCH".ToLowerInvariant()

$jobFolder = $env:WAVEGATE_JOB_FOLDER
if (-not $jobFolder) {
    $jobFolder = Join-Path $env:RUNNER_TEMP ('wavegate-job-' + [Guid]::NewGuid().ToString('N').Substring(0, 8))
}
$binDir = Join-Path $jobFolder 'bin'
$handedDir = Join-Path $jobFolder 'handed'
$cachedDir = Join-Path $env:GITHUB_WORKSPACE '.wavegate-build'
$scratch = Join-Path $jobFolder 'scratch'

function Find-Program($Name) {
    Get-Command $Name -CommandType Application -ErrorAction SilentlyContinue |
        Select-Object -First 1 -ExpandProperty Path
}

# Out-File would write UTF-16 or a byte order mark in 5.1.
function Add-Line($File, $Line) {
    if ($File) { [IO.File]::AppendAllText($File, "$Line`n") }
}

function Get-OwnVersion {
    $manifest = [IO.File]::ReadAllText((Join-Path $sourceDir 'Cargo.toml'))
    [regex]::Match($manifest, '(?m)^version = "([^"]*)"').Groups[1].Value
}

function Test-OwnVersion($File) {
    # Under 'Stop', 5.1 would take its complaint on stderr for an error of ours.
    $ErrorActionPreference = 'Continue'
    try { "$(& $File --version 2>$null)" -eq "wavegate $(Get-OwnVersion)" } catch { $false }
}

# Get-FileHash is missing in 5.1 when it inherits PowerShell 7's module path.
function Get-Sha256([byte[]]$Bytes) {
    $digest = [Security.Cryptography.SHA256]::Create().ComputeHash($Bytes)
    [BitConverter]::ToString($digest).Replace('-', '').ToLowerInvariant()
}

# A copy, because the file may have another name.
function Use-Binary($File, $Origin) {
    $null = [IO.Directory]::CreateDirectory($binDir)
    $binary = Join-Path $binDir 'wavegate.exe'
    Copy-Item -LiteralPath $File -Destination $binary -Force
    try {
        & $binary --version
        $runs = $LASTEXITCODE -eq 0
    } catch {
        $runs = $false
    }
    if (-not $runs) { throw "$Origin does not run on this machine ($machine)." }
    Add-Line $env:GITHUB_PATH $binDir
    Write-Host "Using $Origin."
}

# curl ships with Windows and, unlike Invoke-WebRequest in 5.1, reads the runner's proxy variables.
function Get-Asset($ReleaseUrl, $Name) {
    $curl = Find-Program curl
    if (-not $curl) {
        Write-Host 'curl is not installed, so no release can be downloaded.'
        return $null
    }
    $file = Join-Path $scratch $Name
    & $curl --fail --silent --show-error --location --retry 3 --connect-timeout 20 --max-time 300 `
        --output $file "$ReleaseUrl/$Name"
    if ($LASTEXITCODE -eq 0) { $file } else { $null }
}

# The release's binary and its address, or nothing if there is none to be had.
function Get-Release {
    # OWNER/REPO@REF, or a workflow's OWNER/REPO/PATH@REF.
    if ("$env:WAVEGATE_INPUT_RELEASE" -notmatch '^([^/@]+/[^/@]+)[^@]*@(?:refs/tags/)?(.+)$') { return }
    $repository, $tag = $Matches[1], $Matches[2]
    if ($tag.StartsWith('refs/')) { return }

    # A pinned commit has a release if the one for its version was built from it.
    $commit = $null
    if ($tag -cmatch '^[0-9a-f]{40}$') {
        $commit = $tag
        $tag = "v$(Get-OwnVersion)"
    }
    $server = if ($env:GITHUB_SERVER_URL) { $env:GITHUB_SERVER_URL } else { 'https://github.com' }
    $url = "$server/$repository/releases/download/$tag"
    if ($commit) {
        $builtFrom = Get-Asset $url 'COMMIT'
        if (-not $builtFrom -or [IO.File]::ReadAllText($builtFrom).Trim() -ne $commit) { return }
    }

    $asset = "wavegate-$machine.exe"
    $sums = Get-Asset $url 'SHA256SUMS'
    if (-not $sums) { return }
    $line = '(?m)^([0-9a-f]{64}) [ *]' + [regex]::Escape($asset) + '$'
    $expected = [regex]::Match([IO.File]::ReadAllText($sums), $line).Groups[1].Value
    if (-not $expected) { return }
    $file = Get-Asset $url $asset
    if (-not $file) { return }
    $actual = Get-Sha256 ([IO.File]::ReadAllBytes($file))
    if ($actual -ne $expected) {
        throw "$url/$asset has SHA-256 $actual, but SHA256SUMS says $expected. It was not run."
    }
    @{ File = $file; Url = "$url/$asset" }
}

function Get-BuildKey {
    $files = @('Cargo.toml', 'Cargo.lock' | ForEach-Object { Join-Path $sourceDir $_ }) +
        @('src', 'workflows' | ForEach-Object {
            [IO.Directory]::GetFiles((Join-Path $sourceDir $_), '*', 'AllDirectories')
        })
    $lines = $files | Sort-Object | ForEach-Object {
        (Get-Sha256 ([IO.File]::ReadAllBytes($_))) + $_.Substring($sourceDir.Length)
    }
    "wavegate-build@$machine@" + (Get-Sha256 ([Text.Encoding]::UTF8.GetBytes($lines -join "`n")))
}

function Find-Binary {
    Add-Line $env:GITHUB_ENV "WAVEGATE_JOB_FOLDER=$jobFolder"
    if (-not $env:WAVEGATE_JOB_BEGAN) {
        Add-Line $env:GITHUB_ENV "WAVEGATE_JOB_BEGAN=$([DateTimeOffset]::UtcNow.ToUnixTimeSeconds())"
    }
    $given = $env:WAVEGATE_INPUT_BINARY
    if ($given) {
        $file = $given, "$given.exe" | Where-Object { Test-Path -LiteralPath $_ -PathType Leaf } |
            Select-Object -First 1
        if (-not $file) { throw "The binary input names $given, which is not a file." }
        Use-Binary $file $file
        return
    }
    if ($onPath = Find-Program wavegate) {
        if (Test-OwnVersion $onPath) {
            Write-Host "Using $onPath, from PATH."
            return
        }
        Write-Host '::notice title=wavegate::The wavegate on PATH is not of this action''s version, and is passed over.'
    }
    Add-Line $env:GITHUB_OUTPUT "machine=$machine"
    Add-Line $env:GITHUB_OUTPUT "bin-dir=$binDir"
    if ($release = Get-Release) {
        Use-Binary $release.File $release.Url
    } else {
        Write-Host "Found no release of this version for $machine; falling back to a build from source."
        Add-Line $env:GITHUB_OUTPUT "build-key=$(Get-BuildKey)"
        Add-Line $env:GITHUB_OUTPUT "handed-dir=$handedDir"
    }
}

# With the C runtime linked in, since a GPU machine may lack Visual C++'s.
function Invoke-Cargo($Destination) {
    if (-not (Find-Program cargo)) {
        throw 'Found no wavegate, and no cargo to build it. If the action is at a release, its download failed, as the step before says. Otherwise run the command `build` in an earlier job on windows-latest, which hands its build over; or use the action at a release tag, put wavegate on PATH, or set the binary input. After a partial re-run, re-run all jobs.'
    }
    $targetDir = Join-Path $scratch 'target'
    $env:RUSTFLAGS = '-C target-feature=+crt-static'
    Push-Location -LiteralPath $scratch
    try {
        $target = [regex]::Match((cargo -vV) -join "`n", '(?m)^host: (\S+)').Groups[1].Value
        cargo build --release --locked --target $target `
            --manifest-path (Join-Path $sourceDir 'Cargo.toml') --target-dir $targetDir
    } finally {
        Pop-Location
    }
    if ($LASTEXITCODE -ne 0) { throw 'cargo could not build wavegate; its output is above.' }
    $null = [IO.Directory]::CreateDirectory($cachedDir)
    [IO.File]::WriteAllText((Join-Path $cachedDir '.gitignore'), "*`n")
    Copy-Item -LiteralPath (Join-Path $targetDir "$target/release/wavegate.exe") -Destination $Destination -Force
}

function Build-Binary {
    if ([IO.Directory]::Exists($handedDir)) {
        foreach ($handed in [IO.Directory]::GetFiles($handedDir, 'wavegate.exe', 'AllDirectories')) {
            if (Test-OwnVersion $handed) {
                Use-Binary $handed 'the build that this run handed over'
                return
            }
        }
    }
    $built = Join-Path $cachedDir 'wavegate.exe'
    if ($env:WAVEGATE_BUILD_CACHED -eq 'true' -and [IO.File]::Exists($built)) {
        Use-Binary $built 'the cached build'
    } else {
        Invoke-Cargo $built
        Use-Binary $built 'a fresh build'
        Add-Line $env:GITHUB_OUTPUT 'compiled=true'
    }
}

function Clear-Job {
    foreach ($path in $jobFolder, $cachedDir, $env:WAVEGATE_INPUT_HISTORY_FILE) {
        if ($path -and (Test-Path -LiteralPath $path)) { Remove-Item -LiteralPath $path -Recurse -Force }
    }
}

$null = [IO.Directory]::CreateDirectory($scratch)
try {
    switch ($Phase) {
        'find' { Find-Binary }
        'build' { Build-Binary }
        'clean' { Clear-Job }
    }
} catch {
    Write-Host "::error title=wavegate::$($_.Exception.Message -replace '[\r\n]', ' ')"
    exit 1
} finally {
    Remove-Item -LiteralPath $scratch -Recurse -Force -ErrorAction SilentlyContinue
}
# The runner would otherwise take the status of a download that failed harmlessly.
exit 0
