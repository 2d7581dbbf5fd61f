@echo off
rem Runs the server in the foreground.
rem JAVA_HOME chooses the JDK. CINNABAR_JAVA_OPTS adds JVM options, such as -Xmx4g. CINNABAR_JAR names another jar.
setlocal
set "JAVA=java"
if defined JAVA_HOME set "JAVA=%JAVA_HOME:"=%\bin\java"
if not defined CINNABAR_JAR set "CINNABAR_JAR=%~dp0..\lib\cinnabar.jar"
rem Search compares vectors faster with an incubating module, on the versions of Java that its Lucene supports.
set "VECTORS="
if defined JAVA_HOME findstr /r /c:"^JAVA_VERSION=.2[0-3]" "%JAVA_HOME:"=%\release" >nul 2>&1 && findstr /c:"jdk.incubator.vector" "%JAVA_HOME:"=%\release" >nul 2>&1 && set "VECTORS=--add-modules=jdk.incubator.vector"
"%JAVA%" "@%~dp0..\conf\jvm.options" %VECTORS% %CINNABAR_JAVA_OPTS% -jar "%CINNABAR_JAR%" %*
exit /b %ERRORLEVEL%
