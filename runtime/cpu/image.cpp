#include "runtime/cpu/image.hpp"

#include <elf.h>

#include <cstring>
#include <optional>

#include "core/fail.hpp"

namespace kiln::runtime::cpu {
namespace {

[[noreturn]] void throw_foreign() {
  fail(ErrorKind::device, "cannot load the module: it was not compiled for the CPU device");
}

std::string_view slice(std::string_view bytes, std::size_t offset, std::size_t size) {
  if (offset > bytes.size() || size > bytes.size() - offset) throw_foreign();
  return bytes.substr(offset, size);
}

template <typename Record>
std::vector<Record> records(std::string_view bytes) {
  std::vector<Record> all(bytes.size() / sizeof(Record));
  bytes.copy(reinterpret_cast<char*>(all.data()), all.size() * sizeof(Record));
  return all;
}

std::optional<Symbol::Kind> kind_of(const Elf64_Sym& symbol) {
  const int type = ELF64_ST_TYPE(symbol.st_info);
  if (symbol.st_shndx == SHN_UNDEF) {
    return type == STT_TLS ? std::optional(Symbol::Kind::dynamic_shared) : std::nullopt;
  }
  if (type == STT_OBJECT) return Symbol::Kind::variable;
  const bool exported = ELF64_ST_BIND(symbol.st_info) != STB_LOCAL &&
                        ELF64_ST_VISIBILITY(symbol.st_other) == STV_DEFAULT;
  return type == STT_FUNC && exported ? std::optional(Symbol::Kind::kernel) : std::nullopt;
}

}  // namespace

std::vector<Symbol> read_symbols(std::string_view image) {
  const Elf64_Ehdr header = records<Elf64_Ehdr>(slice(image, 0, sizeof(Elf64_Ehdr))).front();
  if (!image.starts_with(ELFMAG) || header.e_machine == EM_CUDA) throw_foreign();
  const auto sections =
      records<Elf64_Shdr>(slice(image, header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr)));
  const auto contents = [&](const Elf64_Shdr& section) {
    return slice(image, section.sh_offset, section.sh_size);
  };

  std::vector<Symbol> symbols;
  for (const Elf64_Shdr& table : sections) {
    if (table.sh_type != SHT_SYMTAB || table.sh_link >= sections.size()) continue;
    const std::string names(contents(sections[table.sh_link]));
    for (const Elf64_Sym& symbol : records<Elf64_Sym>(contents(table))) {
      if (symbol.st_name > names.size()) throw_foreign();
      if (const auto kind = kind_of(symbol)) {
        symbols.push_back({*kind, &names[symbol.st_name], symbol.st_value, symbol.st_size});
      }
    }
  }
  return symbols;
}

}  // namespace kiln::runtime::cpu
