<?xml version="1.0" encoding="UTF-8"?>
<?eclipse version="3.4"?>
<plugin>
  <extension point="org.eclipse.ui.views">
    <category id="warpkit.eclipse" name="warpkit"/>
    <view id="warpkit.eclipse.occupancy" name="Occupancy" category="warpkit.eclipse"
          class="warpkit.eclipse.OccupancyView"/>
  </extension>
  <extension point="org.eclipse.ui.preferencePages">
    <page id="warpkit.eclipse.preferences" name="warpkit" class="warpkit.eclipse.Preferences"/>
  </extension>
</plugin>
