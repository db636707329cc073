# LiteFury, NiteFury and Acorn share these pins. They follow the makers' sample project,
# github.com/RHSResearchLLC/NiteFury-and-LiteFury; the oscillator and `tamper` follow LiteX's.
# The lane's pins are those of its transceiver, which build.tcl places.

set_property -dict {PACKAGE_PIN J19 IOSTANDARD DIFF_SSTL15} [get_ports clk_200mhz_p]
set_property -dict {PACKAGE_PIN H19 IOSTANDARD DIFF_SSTL15} [get_ports clk_200mhz_n]
set_property PACKAGE_PIN F6 [get_ports pcie_refclk_p]
set_property PACKAGE_PIN E6 [get_ports pcie_refclk_n]
set_property -dict {PACKAGE_PIN J1 IOSTANDARD LVCMOS33 PULLUP true} [get_ports pcie_perst_n]
set_property -dict {PACKAGE_PIN G1 IOSTANDARD LVCMOS33} [get_ports pcie_clkreq_n]
set_property -dict {PACKAGE_PIN J2 IOSTANDARD LVCMOS33 PULLDOWN true} [get_ports tamper]
set_property -dict {PACKAGE_PIN G3 IOSTANDARD LVCMOS33} [get_ports {led_n[0]}]
set_property -dict {PACKAGE_PIN H3 IOSTANDARD LVCMOS33} [get_ports {led_n[1]}]

create_clock -name clk_200mhz -period 5.000 [get_ports clk_200mhz_p]
create_clock -name pcie_refclk -period 10.000 [get_ports pcie_refclk_p]
set_false_path -from [get_ports {pcie_perst_n tamper}]
set_false_path -to [get_ports {led_n[*]}]

# The card must be configured within 100 ms of power, or the host will not find it.
set_property CONFIG_MODE SPIx4 [current_design]
set_property BITSTREAM.CONFIG.SPI_BUSWIDTH 4 [current_design]
set_property BITSTREAM.CONFIG.SPI_FALL_EDGE YES [current_design]
set_property BITSTREAM.CONFIG.EXTMASTERCCLK_EN Div-1 [current_design]
set_property BITSTREAM.GENERAL.COMPRESS TRUE [current_design]
set_property BITSTREAM.CONFIG.OVERTEMPPOWERDOWN ENABLE [current_design]
set_property CONFIG_VOLTAGE 3.3 [current_design]
set_property CFGBVS VCCO [current_design]

# No readback of the configuration, which holds the root secret, through JTAG.
set_property BITSTREAM.READBACK.SECURITY Level1 [current_design]
