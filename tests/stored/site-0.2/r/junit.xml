<?xml version="1.0" encoding="utf-8"?>
<testsuites tests="1" failures="0">
  <testsuite tests="1" failures="0" name="Model comparison" errors="0">
    <testcase classname="a" name="Accuracy at least 0.5">
      <system-out>a passes “Accuracy at least 0.5”: 0.667.</system-out>
    </testcase>
  </testsuite>
</testsuites>
