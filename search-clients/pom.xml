<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.cinnabar</groupId>
    <artifactId>cinnabar-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>cinnabar-search-clients</artifactId>
  <name>Cinnabar search, tested by its clients</name>
  <description>Runs Spring AI, LangChain4j and Redis OM Spring on the server, with the versions that they need. Not published.</description>

  <properties>
    <forkCount>1</forkCount>
    <!-- The line that Spring AI and Redis OM Spring are built on. -->
    <boot.version>4.0.10</boot.version>
    <junit.version>6.0.3</junit.version>
    <maven.install.skip>true</maven.install.skip>
    <unpublished>true</unpublished>
    <!-- Also in CI, to start the tests sooner. -->
    <argLine>${quick.jvm}</argLine>
  </properties>

  <dependencyManagement>
    <dependencies>
      <dependency>
        <groupId>redis.clients</groupId>
        <artifactId>jedis</artifactId>
        <version>${jedis.version}</version>
      </dependency>
      <dependency>
        <groupId>org.springframework.boot</groupId>
        <artifactId>spring-boot-dependencies</artifactId>
        <version>${boot.version}</version>
        <type>pom</type>
        <scope>import</scope>
      </dependency>
    </dependencies>
  </dependencyManagement>

  <dependencies>
    <dependency>
      <groupId>dev.cinnabar</groupId>
      <artifactId>cinnabar-search</artifactId>
      <version>${project.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>dev.cinnabar</groupId>
      <artifactId>cinnabar-test-support</artifactId>
      <version>${project.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.springframework.ai</groupId>
      <artifactId>spring-ai-redis-store</artifactId>
      <version>2.0.0-M2</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>dev.langchain4j</groupId>
      <artifactId>langchain4j-community-redis</artifactId>
      <version>1.13.0-beta23</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>com.redis.om</groupId>
      <artifactId>redis-om-spring</artifactId>
      <version>2.0.7</version>
      <scope>test</scope>
      <exclusions>
        <!-- Large native libraries, for embedding models that these tests do not use. -->
        <exclusion>
          <groupId>com.microsoft.onnxruntime</groupId>
          <artifactId>*</artifactId>
        </exclusion>
        <exclusion>
          <groupId>ai.djl.huggingface</groupId>
          <artifactId>*</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
  </dependencies>
</project>
