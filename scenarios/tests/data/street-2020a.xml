<?xml version="1.0" encoding="UTF-8"?>
<commonRoad timeStepSize="0.1" commonRoadVersion="2020a" benchmarkID="ZAM_Street-1_1_T-1" author="Taktboard" affiliation="" source="Hauptstraße, made up" date="2026-01-01">
  <location><geoNameId>-999</geoNameId><gpsLatitude>999</gpsLatitude><gpsLongitude>999</gpsLongitude></location>
  <scenarioTags><urban/></scenarioTags>
  <lanelet id="1">
    <leftBound>
      <point><x>0</x><y>1.75</y></point>
      <point><x>30</x><y>1.75</y></point>
      <point><x>60</x><y>1.75</y></point>
    </leftBound>
    <rightBound>
      <point><x>0</x><y>-1.75</y></point>
      <point><x>30</x><y>-1.75</y></point>
      <point><x>60</x><y>-1.75</y></point>
    </rightBound>
    <successor ref="2"/>
    <adjacentLeft ref="3" drivingDir="opposite"/>
    <trafficSignRef ref="20"/>
  </lanelet>
  <lanelet id="2">
    <leftBound>
      <point><x>60</x><y>1.75</y></point>
      <point><x>200</x><y>1.75</y></point>
    </leftBound>
    <rightBound>
      <point><x>60</x><y>-1.75</y></point>
      <point><x>200</x><y>-1.75</y></point>
    </rightBound>
    <predecessor ref="1"/>
    <trafficSignRef ref="20"/>
  </lanelet>
  <lanelet id="3">
    <leftBound>
      <point><x>60</x><y>1.75</y></point>
      <point><x>0</x><y>1.75</y></point>
    </leftBound>
    <rightBound>
      <point><x>60</x><y>5.25</y></point>
      <point><x>0</x><y>5.25</y></point>
    </rightBound>
    <adjacentLeft ref="1" drivingDir="opposite"/>
  </lanelet>
  <trafficSign id="20">
    <trafficSignElement><trafficSignID>274</trafficSignID><additionalValue>13.9</additionalValue></trafficSignElement>
  </trafficSign>
  <staticObstacle id="10">
    <type>parkedVehicle</type>
    <shape><rectangle><length>4.5</length><width>1.8</width></rectangle></shape>
    <initialState>
      <position><point><x>30</x><y>4</y></point></position>
      <orientation><exact>0</exact></orientation>
      <time><exact>0</exact></time>
      <velocity><exact>0</exact></velocity>
    </initialState>
  </staticObstacle>
  <dynamicObstacle id="11">
    <type>car</type>
    <shape><rectangle><length>4.5</length><width>1.8</width></rectangle></shape>
    <initialState>
      <position><point><x>40</x><y>0</y></point></position>
      <orientation><exact>0</exact></orientation>
      <time><exact>0</exact></time>
      <velocity><exact>12</exact></velocity>
    </initialState>
    <trajectory>
      <state>
        <position><point><x>41.2</x><y>0</y></point></position>
        <orientation><exact>0</exact></orientation>
        <time><exact>1</exact></time>
        <velocity><exact>12</exact></velocity>
      </state>
      <state>
        <position><point><x>42.4</x><y>0</y></point></position>
        <orientation><exact>0</exact></orientation>
        <time><exact>2</exact></time>
        <velocity><exact>12</exact></velocity>
      </state>
    </trajectory>
  </dynamicObstacle>
  <planningProblem id="100">
    <initialState>
      <position><point><x>10</x><y>0</y></point></position>
      <orientation><exact>0</exact></orientation>
      <time><exact>0</exact></time>
      <velocity><exact>10</exact></velocity>
      <yawRate><exact>0</exact></yawRate>
      <slipAngle><exact>0</exact></slipAngle>
    </initialState>
    <goalState>
      <position><lanelet ref="2"/></position>
      <time><intervalStart>30</intervalStart><intervalEnd>80</intervalEnd></time>
    </goalState>
  </planningProblem>
</commonRoad>
