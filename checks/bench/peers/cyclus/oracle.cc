// Drives the real Cyclus 1.6.0 backends: an oracle for the file format and a speed baseline.
// Build with ./build-oracle DIR. A FILE ending in .sqlite selects SqliteBack, any other Hdf5Back.
//
//   dump FILE [TABLE]             rows as JSON Lines: {"table":T,"row":{column:value}}
//   schema FILE [TABLE]           {"table":T,"columns":[{"name":..,"dbtype":..,"shape":[..]}]}
//   write-all-types FILE          one table per supported type id; prints the rows handed in
//   bench-write FILE WORKLOAD N   WORKLOAD is fixed, repeated or unique (see BenchWrite)
//   bench-query FILE WORKLOAD
//   append-all-types, bench-append  as write-all-types and bench-write, on a FILE that exists
//   fault NAME FILE               shows one fault of the original; an unknown NAME lists them
//
// JSON: uuid hyphenated, blob in lowercase hex, sequence and pair as arrays, map as an array of
// [key,value]; floats in the shortest form that round-trips at their own width, and the strings
// "NaN", "Infinity", "-Infinity". String bytes above 0x7f pass through unchanged.

#include <unistd.h>

#include <charconv>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <functional>
#include <iostream>
#include <memory>
#include <typeindex>

#include "hdf5_back.h"
#include "recorder.h"
#include "sqlite_back.h"

namespace fs = std::filesystem;
using cyclus::Blob;
using std::list;
using std::map;
using std::pair;
using std::set;
using std::string;
using std::vector;
using Any = boost::spirit::hold_any;
using Uuid = boost::uuids::uuid;
using Shape = vector<int>;

// The library leaves the unused slots of a fixed container as it found them in a new[] buffer.
// When this is 0..255, every new[] in the process starts out filled with that byte.
static int g_array_fill = -1;
void* operator new[](size_t n) {
  void* p = ::operator new(n);
  if (g_array_fill >= 0) memset(p, g_array_fill, n);
  return p;
}

namespace {

// ---- The C++ types behind the supported type ids ----

template <class... Ts> struct Types {};
template <class T> struct Tag { using type = T; };
template <class... Ts, class F> void Each(Types<Ts...>, F f) { (f(Tag<Ts>{}), ...); }

template <class F> void EachType(F f) {
  Each(Types<bool, int, float, double, string, Blob, Uuid>{}, [&](auto tag) {
    using T = typename decltype(tag)::type;
    Each(Types<T, list<T>, pair<int, T>, pair<string, T>, map<int, T>, map<string, T>>{}, f);
    if constexpr (!std::is_same_v<T, bool>) Each(Types<vector<T>, set<T>>{}, f);
  });
  using Comp = map<int, double>;
  using Named = map<string, double>;
  using Triple = pair<int, pair<string, string>>;
  using Mix = pair<pair<double, double>, Named>;
  using Series = pair<string, vector<double>>;
  Each(Types<map<pair<int, string>, double>, map<string, vector<double>>, map<string, Comp>,
             map<string, pair<double, Comp>>, map<int, Named>, map<string, vector<Triple>>,
             list<pair<int, int>>, map<string, Series>, map<string, map<string, int>>, vector<Mix>,
             Triple, pair<double, double>, Mix, pair<double, Comp>, vector<Triple>, Series,
             map<pair<string, string>, int>, map<string, Named>>{},
       f);
}

template <class T, template <class...> class C> constexpr bool kIs = false;
template <template <class...> class C, class... A> constexpr bool kIs<C<A...>, C> = true;
template <class T> constexpr bool kIsSeq = kIs<T, vector> || kIs<T, set> || kIs<T, list>;
template <class T, class U> constexpr bool kSame = std::is_same_v<T, U>;

// ---- JSON ----

void Hex(string& out, unsigned char c) {
  out += "0123456789abcdef"[c >> 4];
  out += "0123456789abcdef"[c & 15];
}

template <class T> void Json(string& out, const T& v) {
  if constexpr (kSame<T, bool>) {
    out += v ? "true" : "false";
  } else if constexpr (kSame<T, int>) {
    out += std::to_string(v);
  } else if constexpr (std::is_floating_point_v<T>) {
    if (!std::isfinite(v)) {
      out += std::isnan(v) ? "\"NaN\"" : v > 0 ? "\"Infinity\"" : "\"-Infinity\"";
      return;
    }
    char buf[64];
    string text(buf, std::to_chars(buf, buf + sizeof buf, v).ptr);
    out += text.find_first_of(".e") == string::npos ? text + ".0" : text;
  } else if constexpr (kSame<T, string>) {
    out += '"';
    for (unsigned char c : v) {
      if (c < 0x20) {
        out += "\\u00";
        Hex(out, c);
      } else {
        if (c == '"' || c == '\\') out += '\\';
        out += c;
      }
    }
    out += '"';
  } else if constexpr (kSame<T, Blob>) {
    out += '"';
    for (unsigned char c : v.str()) Hex(out, c);
    out += '"';
  } else if constexpr (kSame<T, Uuid>) {
    Json(out, boost::uuids::to_string(v));
  } else if constexpr (kIs<T, pair>) {
    out += '[';
    Json(out, v.first);
    out += ',';
    Json(out, v.second);
    out += ']';
  } else {
    out += '[';
    for (const auto& item : v) {
      if (out.back() != '[') out += ',';
      Json(out, item);
    }
    out += ']';
  }
}

string JsonOf(const Any& value) {
  static const auto printers = [] {
    map<std::type_index, void (*)(string&, const Any&)> all;
    EachType([&](auto tag) {
      using T = typename decltype(tag)::type;
      all[typeid(T)] = [](string& out, const Any& a) { Json(out, a.cast<T>()); };
    });
    return all;
  }();
  string out;
  printers.at(value.type())(out, value);
  return out;
}

void PrintRow(const string& table, const vector<string>& names, const vector<Any>& row) {
  string line = "{\"table\":" + JsonOf(table) + ",\"row\":{";
  for (size_t i = 0; i < names.size(); ++i)
    line += (i ? "," : "") + JsonOf(names[i]) + ":" + JsonOf(row[i]);
  std::cout << line << "}}\n";
}

// ---- Opening ----

std::unique_ptr<cyclus::FullBackend> Open(const string& path) {
  if (fs::path(path).extension() == ".sqlite") return std::make_unique<cyclus::SqliteBack>(path);
  return std::make_unique<cyclus::Hdf5Back>(path);
}

Uuid MakeUuid(int seed) {
  Uuid id;
  for (int i = 0; i < 16; ++i) id.data[i] = static_cast<uint8_t>(seed * 16 + i);
  return id;
}

// A recorder with the default dump count and SimId 00010203-0405-0607-0809-0a0b0c0d0e0f.
struct Writer {
  explicit Writer(const string& path) : back(Open(path)), rec(MakeUuid(0)) {
    rec.RegisterBackend(back.get());
  }
  void Put(const string& table, const Any& value, Shape shape = {}) {
    rec.NewDatum(table)->AddVal("Value", value, shape.empty() ? nullptr : &shape)->Record();
  }
  std::unique_ptr<cyclus::FullBackend> back;
  cyclus::Recorder rec;  // Declared last, so it flushes before the backend closes.
};

// The backends open files for writing, so reading is done on a throwaway copy.
struct Copy {
  explicit Copy(const string& source) {
    if (!fs::is_regular_file(source)) throw std::runtime_error("no such file: " + source);
    dir = (fs::temp_directory_path() / "cyclus-oracle-XXXXXX").string();
    if (!mkdtemp(dir.data())) throw std::runtime_error("cannot make a temporary directory");
    path = dir / fs::path(source).filename();
    fs::copy_file(source, path);
    fs::permissions(path, fs::perms::owner_write, fs::perm_options::add);
  }
  ~Copy() { fs::remove_all(dir); }
  string dir, path;
};

void Dump(const string& file, const string& only, bool schema_only) {
  Copy copy(file);
  const set<string> tables = only.empty() ? Open(copy.path)->Tables() : set<string>{only};
  for (const string& table : tables) {
    auto back = Open(copy.path);  // Anew for each table, because of the shared-store fault.
    if (schema_only) {
      string columns;
      for (const auto& c : back->Schema(table))
        columns += string(columns.empty() ? "" : ",") + "{\"name\":" + JsonOf(c.col) +
                   ",\"dbtype\":" + std::to_string(c.dbtype) + ",\"shape\":" + JsonOf(c.shape) + "}";
      std::cout << "{\"table\":" << JsonOf(table) << ",\"columns\":[" << columns << "]}\n";
      continue;
    }
    cyclus::QueryResult result = back->Query(table, nullptr);
    vector<string> names;
    for (const auto& c : back->Schema(table)) names.push_back(c.col);
    if (names != result.fields) throw std::runtime_error("Schema and Query disagree on " + table);
    for (const auto& row : result.rows) PrintRow(table, names, row);
  }
}

// ---- write-all-types ----

// Lists the nodes of T's type tree, parents first. A shape has one slot for each.
template <class T> void Nodes(vector<string>& out) {
  if constexpr (kIs<T, pair>) {
    out.push_back("PAIR");
    Nodes<typename T::first_type>(out);
    Nodes<typename T::second_type>(out);
  } else if constexpr (kIs<T, map>) {
    out.push_back("MAP");
    Nodes<typename T::key_type>(out);
    Nodes<typename T::mapped_type>(out);
  } else if constexpr (kIsSeq<T>) {
    out.push_back(kIs<T, vector> ? "VECTOR" : kIs<T, set> ? "SET" : "LIST");
    Nodes<typename T::value_type>(out);
  } else {
    out.push_back(kSame<T, bool>     ? "BOOL"
                  : kSame<T, int>    ? "INT"
                  : kSame<T, float>  ? "FLOAT"
                  : kSame<T, double> ? "DOUBLE"
                  : kSame<T, string> ? "STRING"
                  : kSame<T, Blob>   ? "BLOB"
                                     : "UUID");
  }
}

constexpr int kItems = 3, kChars = 6;  // Capacities of fixed containers and fixed strings.
enum class Fill { kFull, kUnder, kEmpty };

// Makes sample values. Two kinds of fixed container are always kept full, because the library
// cannot survive them otherwise: one that holds blobs, and one inside a VL container.
struct Sampler {
  const Shape& shape;
  Fill fill;
  bool has_blob;
  int next;

  template <class T> static size_t Width() {
    vector<string> nodes;
    Nodes<T>(nodes);
    return nodes.size();
  }

  template <class T> T Make(size_t slot, bool in_vl) {
    int n = next++;
    bool empty = fill == Fill::kEmpty && !in_vl, fixed = shape[slot] > 0;
    if constexpr (kSame<T, bool>) {
      return !empty && n % 2;
    } else if constexpr (kSame<T, int>) {
      return empty ? 0 : (n % 3 ? n : -n) * 100003;
    } else if constexpr (std::is_floating_point_v<T>) {
      return empty ? 0 : static_cast<T>(n % 3 ? n : -n) / 7;
    } else if constexpr (kSame<T, string>) {
      if (empty) return "";
      string s = std::to_string(100 + n);
      return fill == Fill::kUnder ? s : fixed ? s + "abc" : s + " \xc3\xa9\"\n longer than sixteen";
    } else if constexpr (kSame<T, Blob>) {
      return Blob(empty ? "" : "\x01\xff" + std::to_string(n));
    } else if constexpr (kSame<T, Uuid>) {
      Uuid id{};
      if (!empty) (id = MakeUuid(n)).data[7] = 0;
      return id;
    } else if constexpr (kIs<T, pair>) {
      return MakePair<typename T::first_type, typename T::second_type>(slot, in_vl);
    } else {
      bool full = fill == Fill::kFull || (fixed && (has_blob || in_vl));
      size_t count = full ? kItems : fill == Fill::kUnder ? 1 : 0;
      Fill outer = fill;
      if (full && fill == Fill::kEmpty) fill = Fill::kUnder;  // Keeps the keys distinct.
      T out;
      while (out.size() < count) {
        if constexpr (kIs<T, map>)
          out.insert(MakePair<typename T::key_type, typename T::mapped_type>(slot, in_vl || !fixed));
        else
          out.insert(out.end(), Make<typename T::value_type>(slot + 1, in_vl || !fixed));
      }
      fill = outer;
      return out;
    }
  }

  template <class A, class B> pair<A, B> MakePair(size_t slot, bool in_vl) {
    A a = Make<A>(slot + 1, in_vl);
    return {a, Make<B>(slot + 1 + Width<A>(), in_vl)};
  }
};

// Rows: 0 and 1 full, 2 a repeat of 0, 3 under-full, 4 empty.
void WriteVariants(const std::function<Writer&()>& writer, const vector<string>& nodes, Any (*make)(Sampler)) {
  const set<string> sized = {"STRING", "VECTOR", "SET", "LIST", "MAP"};
  int choices = 0;
  for (const string& node : nodes) choices += sized.count(node);
  for (int mask = 0; mask < 1 << choices; ++mask) {
    Shape shape;
    string table;
    int bit = 0;
    for (const string& node : nodes) {
      bool vl = sized.count(node) && (mask >> bit++ & 1);
      shape.push_back(vl || !sized.count(node) ? -1 : node == "STRING" ? kChars : kItems);
      table += string(table.empty() ? "" : "_") + (vl ? "VL_" : "") + node;
    }
    const pair<Fill, int> rows[] = {
        {Fill::kFull, 1}, {Fill::kFull, 200}, {Fill::kFull, 1}, {Fill::kUnder, 401}, {Fill::kEmpty, 600}};
    Writer& w = writer();
    int index = 0;
    for (auto [fill, seed] : rows) {
      Any value = make(Sampler{shape, fill, nodes.back() == "BLOB", seed});
      w.rec.NewDatum(table)->AddVal("Value", value, &shape)->AddVal("Row", index)->Record();
      PrintRow(table, {"SimId", "Value", "Row"}, {Any(w.rec.sim_id()), value, Any(index)});
      ++index;
    }
    w.rec.Flush();
  }
}

// On a file that has its stores already, the shared-store fault strikes writing too. So `reopen`
// opens the file anew for each table.
void WriteAllTypes(const string& file, bool reopen) {
  g_array_fill = 0;
  std::unique_ptr<Writer> open;
  auto w = [&]() -> Writer& {
    if (reopen) open.reset();
    if (!open) open = std::make_unique<Writer>(file);
    return *open;
  };
  EachType([&](auto tag) {
    using T = typename decltype(tag)::type;
    vector<string> nodes;
    Nodes<T>(nodes);
    WriteVariants(w, nodes, [](Sampler s) { return Any(s.Make<T>(0, false)); });
  });
}

// ---- Benchmarks ----

template <class F> double Seconds(F f) {
  auto start = std::chrono::steady_clock::now();
  f();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

string Padded(const char* format, int n) {
  char buf[32];
  snprintf(buf, sizeof buf, format, n);
  return buf;
}

string BenchTable(const string& workload) { return "Bench_" + workload; }

// The table is Bench_<workload>. Row i, for i in 0..N, with h = i * 2654435761 mod 2^32:
//   all       SimId; ints Id = i, Time = i / 1000, Agent = i % 100, Code = h >> 12;
//             doubles Quantity = i * 0.5, Fraction = h / 2^32
//   repeated  adds Origin = name(i % 100), Target = name(i / 100 % 100), Comp = comp(i % 50);
//             name(k) = "commodity-%03d", comp(k) = {922300000 + 10000 j: (k+1)/(j+1), j in 0..8}
//   unique    adds Label = "item-%010d" of i, Samples = [i + j/8, j in 0..8]
// The time runs from opening the file to closing it, and includes building the rows.
void BenchWrite(const string& file, const string& workload, int n) {
  bool repeated = workload == "repeated", unique = workload == "unique";
  if (!repeated && !unique && workload != "fixed") throw std::runtime_error("unknown workload");
  const string table = BenchTable(workload);
  vector<string> names;
  vector<map<int, double>> comps(50);
  for (int k = 0; k < 100; ++k) names.push_back(Padded("commodity-%03d", k));
  for (int k = 0; k < 50; ++k)
    for (int j = 0; j < 8; ++j) comps[k][922300000 + 10000 * j] = (k + 1.0) / (j + 1);
  double seconds = Seconds([&] {
    Writer w(file);
    vector<double> samples(8);
    for (int i = 0; i < n; ++i) {
      uint32_t h = static_cast<uint32_t>(i) * 2654435761u;
      cyclus::Datum* d = w.rec.NewDatum(table);
      d->AddVal("Id", i)->AddVal("Time", i / 1000)->AddVal("Agent", i % 100);
      d->AddVal("Code", static_cast<int>(h >> 12));
      d->AddVal("Quantity", i * 0.5)->AddVal("Fraction", h / 4294967296.0);
      if (repeated) {
        d->AddVal("Origin", names[i % 100])->AddVal("Target", names[i / 100 % 100]);
        d->AddVal("Comp", comps[i % 50]);
      } else if (unique) {
        for (int j = 0; j < 8; ++j) samples[j] = i + j / 8.0;
        d->AddVal("Label", Padded("item-%010d", i))->AddVal("Samples", samples);
      }
      d->Record();
    }
  });
  printf("write %s rows=%d seconds=%.4f bytes=%ju\n", workload.c_str(), n, seconds,
         static_cast<uintmax_t>(fs::file_size(file)));
}

// Each time covers opening the file and one Query; "selective" is Agent == 7, 1% of the rows.
void BenchQuery(const string& file, const string& workload) {
  Copy copy(file);
  vector<cyclus::Cond> conds = {cyclus::Cond("Agent", "==", 7)};
  for (bool selective : {false, true}) {
    std::unique_ptr<cyclus::FullBackend> back;
    cyclus::QueryResult result;
    double seconds = Seconds([&] {
      back = Open(copy.path);
      result = back->Query(BenchTable(workload), selective ? &conds : nullptr);
    });
    printf("query-%s %s rows=%zu seconds=%.4f\n", selective ? "selective" : "full",
           workload.c_str(), result.rows.size(), seconds);
  }
}

// ---- Faults ----

void Show(Writer& w, const string& table, vector<cyclus::Cond> conds = {}) {
  w.rec.Flush();
  cyclus::QueryResult result = w.back->Query(table, &conds);
  for (auto& row : result.rows) {
    std::cout << "read ";
    for (size_t i = 1; i < row.size(); ++i) std::cout << ' ' << result.fields[i] << '=' << JsonOf(row[i]);
    std::cout << std::endl;
  }
}

template <class T> void RoundTrip(Writer& w, const string& table, vector<T> values, Shape shape = {}) {
  for (const T& v : values) {
    std::cout << "wrote Value=" << JsonOf(Any(v)) << std::endl;
    w.Put(table, Any(v), shape);
  }
  Show(w, table);
}

void Fault(const string& name, const string& file) {
  using Strings = vector<string>;
  using Nested = map<string, vector<double>>;
  using Streams = map<string, pair<double, map<int, double>>>;
  const map<string, std::function<void(Writer&)>> faults = {
      {"collision", [](Writer& w) {
         RoundTrip<Strings>(w, "A", {{"ab", "c"}, {"a", "bc"}});
         RoundTrip<Strings>(w, "B", {{}, {""}, {"", ""}});
         RoundTrip<map<string, string>>(w, "C", {{{"ab", "c"}}, {{"a", "bc"}}});
       }},
      {"nul", [](Writer& w) {
         RoundTrip<Blob>(w, "A", {Blob(string("a\0b", 3))});
         RoundTrip<string>(w, "B", {string("a\0b", 3)});
       }},
      {"too-long", [](Writer& w) {
         RoundTrip<string>(w, "A", {"abcdef"}, {3});
         RoundTrip<vector<int>>(w, "B", {{1, 2, 3, 4}}, {2, -1});
         RoundTrip<Strings>(w, "C", {{"abcdef"}}, {-1, 3});
       }},
      {"padding", [](Writer& w) {
         g_array_fill = 0;
         RoundTrip<vector<int>>(w, "A", {{7}, {7, 0, 0}}, {3, -1});
         RoundTrip<set<int>>(w, "B", {{7}}, {3, -1});
         RoundTrip<map<int, double>>(w, "C", {{{0, 1.5}}}, {3, -1, -1});
       }},
      {"stale-padding", [](Writer& w) {
         for (int i = 0; i < 2; ++i) w.Put("Earlier", vector<int>(8, 424242), {8, -1});
         w.rec.Flush();
         RoundTrip<vector<int>>(w, "A", {{7}, {8}}, {8, -1});
       }},
      {"short-blobs", [](Writer& w) {
         g_array_fill = 0;
         RoundTrip<vector<Blob>>(w, "A", {{Blob("x")}}, {3, -1});
       }},
      {"short-inner-vector", [](Writer& w) {
         RoundTrip<Nested>(w, "A", {{{"k", {1.5}}}}, {-1, 6, 3, -1});
       }},
      {"hidden-table", [](Writer& w) {
         for (const char* table : {"Plain", "MyKeys", "MyVals"}) w.Put(table, 1);
         w.rec.Flush();
         std::cout << "tables " << JsonOf(w.back->Tables()) << std::endl;
         Show(w, "MyKeys");
       }},
      {"unknown-column", [](Writer& w) {
         for (int i : {1, 2}) w.Put("A", i);
         Show(w, "A", {cyclus::Cond("Missing", "==", 1)});
       }},
      {"swapped-columns", [](Writer& w) {
         w.rec.NewDatum("A")->AddVal("X", 1)->AddVal("Y", 2)->Record();
         w.rec.NewDatum("A")->AddVal("Y", 20)->AddVal("X", 10)->Record();
         w.rec.NewDatum("A")->AddVal("P", 3)->AddVal("Q", 4)->AddVal("Extra", 5)->Record();
         Show(w, "A");
       }},
      {"wrong-type", [](Writer& w) {
         w.Put("A", 1);
         w.Put("A", 2.5);
         Show(w, "A");
       }},
      {"address-hash", [](Writer& w) {
         Streams v = {{"stream", {1.0, {{1, 2.0}}}}};
         RoundTrip<Streams>(w, "A", {v, v, v});
         RoundTrip<Streams>(w, "B", {{{"a", {1.0, {}}}}, {{"b", {1.0, {}}}}, {{"c", {1.0, {}}}},
                                     {{"d", {1.0, {}}}}, {{"e", {1.0, {}}}}, {{"f", {1.0, {}}}}});
       }},
      // Run this one twice on the same file.
      {"append", [](Writer& w) { RoundTrip<Strings>(w, "A", {{"x", "y"}}); }},
      {"shared-store", [&](Writer& w) {
         w.Put("A", Strings{"x"}, {-1, 3});
         w.Put("B", Strings{"x"});
         w.rec.Close();
         w.back.reset();
         w.back = Open(file);
         Show(w, "A");
         Show(w, "B");
       }},
  };
  auto found = faults.find(name);
  if (found == faults.end()) {
    string known;
    for (const auto& f : faults) known += " " + f.first;
    throw std::runtime_error("faults:" + known);
  }
  Writer w(file);
  found->second(w);
}

const string& Fresh(const string& file) {
  if (fs::exists(file)) throw std::runtime_error(file + " exists, and would be appended to");
  return file;
}

}  // namespace

int main(int argc, char** argv) try {
  vector<string> a(argv + 1, argv + argc);
  string command = a.empty() ? "" : a[0];
  if ((command == "dump" || command == "schema") && (a.size() == 2 || a.size() == 3)) {
    Dump(a[1], a.size() == 3 ? a[2] : "", command == "schema");
  } else if (command == "write-all-types" && a.size() == 2) {
    WriteAllTypes(Fresh(a[1]), false);
  } else if (command == "bench-write" && a.size() == 4) {
    BenchWrite(Fresh(a[1]), a[2], std::stoi(a[3]));
  } else if (command == "append-all-types" && a.size() == 2) {
    WriteAllTypes(a[1], true);
  } else if (command == "bench-append" && a.size() == 4) {
    BenchWrite(a[1], a[2], std::stoi(a[3]));
  } else if (command == "bench-query" && a.size() == 3) {
    BenchQuery(a[1], a[2]);
  } else if (command == "fault" && a.size() == 3) {
    Fault(a[1], a[2]);
  } else {
    std::cerr << "usage: cyclus-oracle dump FILE [TABLE] | schema FILE [TABLE] | write-all-types FILE\n"
                 "     | bench-write FILE WORKLOAD N | bench-query FILE WORKLOAD | fault NAME FILE\n"
                 "     | append-all-types FILE | bench-append FILE WORKLOAD N\n";
    return 2;
  }
  return 0;
} catch (const std::exception& e) {
  std::cerr << "cyclus-oracle: " << e.what() << '\n';
  return 1;
}
