<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <groupId>dev.cinnabar</groupId>
  <artifactId>cinnabar-parent</artifactId>
  <version>0.1.0-SNAPSHOT</version>
  <packaging>pom</packaging>
  <name>Cinnabar</name>
  <description>A Redis- and Valkey-compatible server in pure Java, and a toolkit for the usual Redis patterns.</description>
  <licenses>
    <license>
      <name>Apache-2.0</name>
      <url>https://www.apache.org/licenses/LICENSE-2.0</url>
    </license>
  </licenses>

  <modules>
    <module>bom</module>
    <module>test-support</module>
    <module>lua</module>
    <module>server</module>
    <module>json</module>
    <module>search</module>
    <module>search-clients</module>
    <module>dist</module>
    <module>junit</module>
    <module>toolkit</module>
    <module>binlog</module>
    <module>starter</module>
    <module>bench</module>
    <module>examples/shop</module>
  </modules>

  <properties>
    <maven.compiler.release>17</maven.compiler.release>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
    <project.build.outputTimestamp>2027-01-01T00:00:00Z</project.build.outputTimestamp>
    <!-- True in the modules that only the project itself uses. -->
    <unpublished>false</unpublished>
    <maven.source.skip>${unpublished}</maven.source.skip>
    <maven.javadoc.skip>${unpublished}</maven.javadoc.skip>
    <javadoc.phase>install</javadoc.phase>
    <maven.deploy.skip>${unpublished}</maven.deploy.skip>
    <surefire.failIfNoSpecifiedTests>false</surefire.failIfNoSpecifiedTests>
    <!-- Two JVMs share a module's test classes, and more if its tests mostly wait. One is enough for a module that the
         toolkit does not need, since that is built beside the toolkit. -->
    <forkCount>2</forkCount>
    <waiting.forkCount>4</waiting.forkCount>
    <!-- Test JVMs end before the optimising compiler has paid for itself. -->
    <quick.jvm>-XX:TieredStopAtLevel=1 -XX:+UseSerialGC</quick.jvm>
    <argLine>${quick.jvm}</argLine>
    <surefire.runOrder>alphabetical</surefire.runOrder>
    <!-- Only failures and totals are printed. Stack traces and what tests log are in target/surefire-reports. -->
    <quiet.tests>true</quiet.tests>
    <maven.test.redirectTestOutputToFile>true</maven.test.redirectTestOutputToFile>
    <junit.version>5.14.5</junit.version>
    <awaitility.version>4.3.0</awaitility.version>
    <lettuce.version>7.9.0.RELEASE</lettuce.version>
    <jedis.version>7.5.3</jedis.version>
    <redisson.version>4.8.0</redisson.version>
    <slf4j.version>2.0.20</slf4j.version>
    <!-- The server's error replies are immutable exceptions without a stack trace, kept as constants. -->
    <errorprone.flags>-Xplugin:ErrorProne -Xep:StaticAssignmentOfThrowable:OFF -XepDisableWarningsInGeneratedCode -XepExcludedPaths:.*/target/generated.*</errorprone.flags>
    <asm.version>9.11.1</asm.version>
  </properties>

  <dependencies>
    <dependency>
      <groupId>org.jspecify</groupId>
      <artifactId>jspecify</artifactId>
      <version>1.0.1</version>
    </dependency>
    <dependency>
      <groupId>org.junit.jupiter</groupId>
      <artifactId>junit-jupiter</artifactId>
      <version>${junit.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.assertj</groupId>
      <artifactId>assertj-core</artifactId>
      <version>3.27.7</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.awaitility</groupId>
      <artifactId>awaitility</artifactId>
      <version>${awaitility.version}</version>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <pluginManagement>
      <plugins>
        <plugin>
          <artifactId>maven-clean-plugin</artifactId>
          <version>3.5.0</version>
        </plugin>
        <plugin>
          <artifactId>maven-resources-plugin</artifactId>
          <version>3.5.0</version>
        </plugin>
        <plugin>
          <artifactId>maven-compiler-plugin</artifactId>
          <version>3.16.0</version>
          <configuration>
            <parameters>true</parameters>
          </configuration>
          <executions>
            <execution>
              <id>default-testCompile</id>
              <configuration>
                <useModulePath>false</useModulePath>
              </configuration>
            </execution>
          </executions>
        </plugin>
        <plugin>
          <artifactId>maven-surefire-plugin</artifactId>
          <version>3.6.1</version>
          <configuration>
            <forkedProcessTimeoutInSeconds>900</forkedProcessTimeoutInSeconds>
            <!-- The projects in .ci/consumer try the module path. -->
            <useModulePath>false</useModulePath>
            <statelessTestsetInfoReporter>
              <disable>${quiet.tests}</disable>
            </statelessTestsetInfoReporter>
          </configuration>
        </plugin>
        <plugin>
          <artifactId>maven-jar-plugin</artifactId>
          <version>3.5.1</version>
          <configuration>
            <archive>
              <manifest>
                <addDefaultImplementationEntries>true</addDefaultImplementationEntries>
              </manifest>
            </archive>
          </configuration>
        </plugin>
        <plugin>
          <artifactId>maven-shade-plugin</artifactId>
          <version>3.6.2</version>
        </plugin>
        <plugin>
          <artifactId>maven-install-plugin</artifactId>
          <version>3.2.0</version>
        </plugin>
        <plugin>
          <artifactId>maven-deploy-plugin</artifactId>
          <version>3.2.0</version>
        </plugin>
        <plugin>
          <artifactId>maven-dependency-plugin</artifactId>
          <version>3.11.0</version>
        </plugin>
        <plugin>
          <groupId>com.diffplug.spotless</groupId>
          <artifactId>spotless-maven-plugin</artifactId>
          <version>3.11.0</version>
          <configuration>
            <java>
              <palantirJavaFormat>
                <version>2.103.0</version>
              </palantirJavaFormat>
            </java>
          </configuration>
        </plugin>
      </plugins>
    </pluginManagement>

    <!-- Sources and Javadoc are packed late, so that builds which install nothing do not pay for them. -->
    <plugins>
      <plugin>
        <artifactId>maven-source-plugin</artifactId>
        <version>3.4.0</version>
        <executions>
          <execution>
            <phase>verify</phase>
            <goals>
              <goal>jar-no-fork</goal>
            </goals>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <artifactId>maven-javadoc-plugin</artifactId>
        <version>3.12.0</version>
        <configuration>
          <doclint>all,-missing</doclint>
          <failOnWarnings>true</failOnWarnings>
          <quiet>true</quiet>
          <detectOfflineLinks>false</detectOfflineLinks>
          <excludePackageNames>*.internal:*.internal.*:*.autoconfigure</excludePackageNames>
          <bottom>Under the Apache License 2.0</bottom>
          <additionalJOption>-J-XX:TieredStopAtLevel=1</additionalJOption>
        </configuration>
        <executions>
          <execution>
            <phase>${javadoc.phase}</phase>
            <goals>
              <goal>jar</goal>
            </goals>
          </execution>
        </executions>
      </plugin>
      <!-- The default execution would come first in its phase, before the Javadoc. -->
      <plugin>
        <artifactId>maven-install-plugin</artifactId>
        <executions>
          <execution>
            <id>default-install</id>
            <phase>none</phase>
          </execution>
          <execution>
            <id>after-javadoc</id>
            <goals>
              <goal>install</goal>
            </goals>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>

  <profiles>
    <!-- The formatter and Error Prone on all code, NullAway on the source, and the Javadoc's check. -->
    <profile>
      <id>checks</id>
      <activation>
        <property>
          <name>env.CI</name>
        </property>
      </activation>
      <properties>
        <!-- Set it to false to see all findings at once. -->
        <maven.compiler.failOnWarning>true</maven.compiler.failOnWarning>
        <!-- CI's log must have the stack traces. -->
        <quiet.tests>false</quiet.tests>
        <javadoc.phase>verify</javadoc.phase>
        <!-- The server and the toolkit are tested on a JVM as users run it. Each fork starts real servers of its own. -->
        <argLine />
        <waiting.forkCount>2</waiting.forkCount>
      </properties>
      <build>
        <plugins>
          <plugin>
            <groupId>com.diffplug.spotless</groupId>
            <artifactId>spotless-maven-plugin</artifactId>
            <executions>
              <execution>
                <phase>validate</phase>
                <goals>
                  <goal>check</goal>
                </goals>
              </execution>
            </executions>
          </plugin>
          <plugin>
            <artifactId>maven-compiler-plugin</artifactId>
            <configuration>
              <compilerArgs>
                <arg>-Xmaxerrs</arg>
                <arg>1000</arg>
                <arg>-Xmaxwarns</arg>
                <arg>1000</arg>
                <arg>-XDcompilePolicy=simple</arg>
                <arg>--should-stop=ifError=FLOW</arg>
              </compilerArgs>
              <annotationProcessorPaths>
                <path>
                  <groupId>com.google.errorprone</groupId>
                  <artifactId>error_prone_core</artifactId>
                  <version>2.42.0</version>
                </path>
                <path>
                  <groupId>com.uber.nullaway</groupId>
                  <artifactId>nullaway</artifactId>
                  <version>0.14.4</version>
                </path>
              </annotationProcessorPaths>
            </configuration>
            <executions>
              <execution>
                <id>default-compile</id>
                <configuration>
                  <compilerArgs combine.children="append">
                    <arg>${errorprone.flags} -Xep:NullAway:ERROR -XepOpt:NullAway:AnnotatedPackages=dev.cinnabar</arg>
                  </compilerArgs>
                </configuration>
              </execution>
              <execution>
                <id>default-testCompile</id>
                <configuration>
                  <compilerArgs combine.children="append">
                    <arg>${errorprone.flags} -Xep:NullAway:OFF</arg>
                  </compilerArgs>
                </configuration>
              </execution>
            </executions>
          </plugin>
        </plugins>
      </build>
    </profile>
  </profiles>
</project>
