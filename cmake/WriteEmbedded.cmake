# The build step of kiln_embed().
foreach(file IN LISTS FILES DIGEST_ALSO)
  file(SHA256 ${file} file_digest)
  string(APPEND digests ${file_digest})
endforeach()
string(SHA256 digest "${digests}")

foreach(file IN LISTS FILES)
  file(RELATIVE_PATH path ${BASE} ${file})
  file(READ ${file} text)
  string(APPEND entries "    {\"${path}\", R\"embedded(${text})embedded\"},\n")
endforeach()

string(REGEX MATCH "^(.*)::([^:]*)$" _ ${FUNCTION})
file(WRITE ${OUTPUT} "#include \"core/embedded.hpp\"

namespace ${CMAKE_MATCH_1} {
const kiln::EmbeddedFiles& ${CMAKE_MATCH_2}() {
  static constexpr kiln::EmbeddedFile files[] = {
${entries}  };
  static constexpr kiln::EmbeddedFiles embedded{files, \"${digest}\"};
  return embedded;
}
}
")
