# Bouncy Castle, an independent peer for 1609.2, TS 102 941 and TLS. Run a program from
# interop/bouncy-castle/ with: java -cp "$POSTROAD_BC_CLASSPATH" Program.java

command -v javac >/dev/null || debian_packages default-jdk-headless
command -v mvn >/dev/null || debian_packages maven

bc_version=1.87
bc_folder="$POSTROAD_TOOLS/bouncy-castle"
POSTROAD_BC_CLASSPATH=
for bc_library in bcprov bcutil bcpkix bctls; do
  bc_jar="$bc_folder/org/bouncycastle/$bc_library-jdk18on/$bc_version/$bc_library-jdk18on-$bc_version.jar"
  [[ -f $bc_jar ]] || mvn --batch-mode --quiet -Dmaven.repo.local="$bc_folder" \
    org.apache.maven.plugins:maven-dependency-plugin:3.6.1:get \
    -Dartifact="org.bouncycastle:$bc_library-jdk18on:$bc_version" -Dtransitive=false
  POSTROAD_BC_CLASSPATH+="${POSTROAD_BC_CLASSPATH:+:}$bc_jar"
done
export POSTROAD_BC_CLASSPATH
unset bc_version bc_folder bc_library bc_jar
