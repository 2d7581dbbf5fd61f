<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.cinnabar</groupId>
    <artifactId>cinnabar-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>cinnabar-bom</artifactId>
  <packaging>pom</packaging>
  <name>Cinnabar bill of materials</name>
  <description>Keeps Cinnabar's artifacts at one version. It sets the version of no other library.</description>

  <dependencyManagement>
    <dependencies>
      <dependency>
        <groupId>dev.cinnabar</groupId>
        <artifactId>cinnabar-lua</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.cinnabar</groupId>
        <artifactId>cinnabar-server</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.cinnabar</groupId>
        <artifactId>cinnabar-json</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.cinnabar</groupId>
        <artifactId>cinnabar-search</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.cinnabar</groupId>
        <artifactId>cinnabar-junit</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.cinnabar</groupId>
        <artifactId>cinnabar-toolkit</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.cinnabar</groupId>
        <artifactId>cinnabar-binlog</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.cinnabar</groupId>
        <artifactId>cinnabar-spring-boot-starter</artifactId>
        <version>${project.version}</version>
      </dependency>
    </dependencies>
  </dependencyManagement>
</project>
