// Fills the page. The list comes last, since it scrolls to where the address says.

showVerdict();
showShortcuts();
showDifferences();
showCauses();
showProblems();
showLists("lists", report.callouts);
showGrid();
showTimeline();
showTrends();
report.profiles.forEach(showKernels);
showLists("particulars", report.particulars);
setUpKeys();
setUpList();
